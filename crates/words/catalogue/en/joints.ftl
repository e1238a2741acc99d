## What joins other words.

within = {$place}: {$words}
between_items = ,{" "}
between_clauses = ;{" "}
