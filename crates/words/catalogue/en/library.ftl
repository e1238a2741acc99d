more_problems = and {$count} more
no_flow = It cannot be read as a flow.
line = line {$line}
not_a_flow_file = it is not a flow file with `steps`, nor a file of dsh-pipeline or dsh-flow-queue
file_has_no_versions = there is no `{$id}@{$number}`: {$path} is a file, and has no versions
unknown_flow = there is no flow `{$id}` in the library
conflict = `{$name}` was changed elsewhere in the meantime
