unchecked = it cannot be checked against its schema, because {$why}
invalid = this is not a valid JSON Schema: {$why}
no_place = some part of it is wrong, and the schema branches too much to say which
and_more = and more
no_type = there is no type `{$name}`{$hint}. The types are: {$types}
at = at {$path}, {$why}
the_value = the value
required = {$property} is a required property
not_of_type = {$value} is not of type {$kind}
not_of_types = {$value} is not of types {$kinds}
not_one_of = {$value} is not one of {$options}
or_others = {$listed} or {$count} {$count ->
    [one] other
   *[other] others
  }
expected = {$expected} was expected
minimum = {$value} is less than the minimum of {$limit}
maximum = {$value} is greater than the maximum of {$limit}
exclusive_minimum = {$value} is less than or equal to the minimum of {$limit}
exclusive_maximum = {$value} is greater than or equal to the maximum of {$limit}
multiple_of = {$value} is not a multiple of {$factor}
min_length = {$value} is shorter than {$limit} {$limit ->
    [one] character
   *[other] characters
  }
max_length = {$value} is longer than {$limit} {$limit ->
    [one] character
   *[other] characters
  }
min_items = {$value} has less than {$limit} {$limit ->
    [one] item
   *[other] items
  }
max_items = {$value} has more than {$limit} {$limit ->
    [one] item
   *[other] items
  }
unique_items = {$value} has non-unique elements
pattern = {$value} does not match "{$pattern}"
additional_properties = Additional properties are not allowed ({$keys} {$count ->
    [one] was
   *[other] were
  } unexpected)
no_form = {$value} has none of the forms that are allowed ({$reasons})
no_inner_form = it has none of the forms allowed there
several_forms = {$value} has more than one of the allowed forms, and must have just one
other = `{$keyword}` is not met: {$why}
wrong_input = input `{$name}`: {$why}
input_required = input `{$name}` is required
described_input_required = input `{$name}` is required ({$about})
