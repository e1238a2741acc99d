no_target = `{$name}` is neither an alias in this workspace's fleet nor a session. Add it in the Fleet view, or give the `send` step `create: true`.
target_refused = `{$name}` may write where the agent that started this run may not.
blank_or_too_large = The message must not be blank, or larger than {$limit} MiB.
main_agent = You are the main agent, and have no {$name}.
own_id = That is your own id.
not_in_tree = `{$id}` is no agent of your tree.
