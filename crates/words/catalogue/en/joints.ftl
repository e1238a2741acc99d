## What joins other words.

within = {$place}: {$words}
between_items = ,{" "}
between_clauses = ;{" "}
between_choices = {" "}or{" "}
aside = {" "}({$note})
