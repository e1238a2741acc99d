within = {$place}：{$words}
between_items = 、
between_clauses = ；
between_choices = {" "}或{" "}
aside = （{$note}）
