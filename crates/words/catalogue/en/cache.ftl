provider_cache = Cached
cached_share = {$percent}% of the input, {$cached} of {$input} tokens, came from the provider's cache
in_conversation = a step that works in the run's session cannot be cached, since its answer depends on the conversation so far; use an `agent`, or make it an item of an `each`
not_for_kind = a `{$kind}` step takes no `cache`; model steps, commands, requests, `each`, `call` and `block` do
would_skip = it cannot be cached, since a hit would leave out a `checkpoint`, `send`, `wait` or `apply` inside it; put `cache` on the steps around that one
reads_ticket = a review of a kanban ticket cannot be cached, since it depends on the ticket's comments
said_twice = its `do` has a `cache` too; keep one of the two
request_changed = its request, model or instructions, or Git's commits or staged files, changed while it ran
files_changed = files changed from outside while it ran
no_plain_success = it failed in part, or left a job running
uses_run_dir = it names `run.dir`, which each run has to itself
works_elsewhere = it works in {$path}, outside the workspace; name what it reads in `cache.files`
matches_nothing = `cache.files` matches no file
untracked = its changes to files could not be recorded
side_by_side = files changed while other steps worked in its folder; add `isolate: true`
holds_secret = its result or a file that it changed holds a secret
too_large = its result and its changed files are over {$megabytes} MB
unreadable = {$path} cannot be read: {$error}
hit = from the cache
hits = {$count} from the cache
saved = {$what}, which saved {$time}{$spent}
and_spent = {" "}and {$spent}
not_stored = not cached: {$why}
items_not_stored = {$count} not cached: {$why}
cleared = Deleted {$count} {$count ->
    [one] result
   *[other] results
  } from the cache.
help = Manage the results that are reused across runs
help_clear = Delete every result in the cache
help_no_cache = Reuse nothing from the cache; new results are still stored
ran_twice = it was tried again, or went on after a pause or a wait, so its changes to files may hold those of a command that ran twice
