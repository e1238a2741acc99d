dsh_missing = this flow has model steps, which need DSH: put `dsh` on PATH or name it in TURNWISE_DSH, or rehearse with --dry-run
bundle_not_loaded = DSH did not load the Turnwise bundle
dsh_ended = DSH ended unexpectedly
dsh_not_started = DSH could not be started: {$error}
bundle_missing = this flow has model steps, but no profile in {$place} has dsh-turnwise: install it with `dsh plugin --profile web add`
unusable_folder = the current folder cannot be used: {$error}
folder_not_unicode = the current folder's name is not Unicode
no_home = {$path} cannot be located; set TURNWISE_HOME to a full path
no_signals = cannot listen for Ctrl-C: {$error}
imported = {$status} {$id} from {$file}
export_has_errors = `{$flow}` has errors; export it without --json
library_empty = The library is empty. Add flows with `turnwise import`.
file = file
published_and_draft = {$published}, draft {$draft}
draft = draft {$draft}
library_columns = ID, VERSION, NAME, DESCRIPTION
deed_allow_secrets = allow secrets
unnamed_secrets = secrets, though it names none
may_read = {$id}@{$version} may read {$secrets}
output_failed = cannot write to standard output: {$error}
person_required = only a person can {$deed}, and an agent or a step runs this command
deed_answer = answer a checkpoint
further = . {$reason}
no_checkpoint = run {$id} is {$state} and waits at no checkpoint{$why}
several_checkpoints = several checkpoints wait; name one:
waits_at =
    Run {$id} waits at the checkpoint `{$step}`.
    {$shown}
no_longer_waits = This checkpoint no longer waits.
how_to_answer = {"  "}Answer with `turnwise approve {$which}{$fields}` or `turnwise reject {$which}`.
approve = Approve? [y/n]{" "}
one_of = , one of {$choices}
no_file_in = {$path} holds no file of the kind needed
flow_in_file = {$path}, flow {$id}
sound = {$path}: ok
run_is = Run {$id}: {$outcome}
no_runs = No runs.
run_columns = RUN, STATUS, FLOW, STARTED, TOOK, REASON
not_reached = run {$id} has not reached a step `{$step}`
run_of = Run {$id} of {$flow}: {$state}
model = Model
model_tokens = {$model}, {$tokens} tokens
reason = Reason
started = Started
started_in = {$moment} in {$folder}
took = Took
fork_of = Fork of
caller = Caller
input = Input
output = Output
dry_run = {" "}(dry run)
deleted_with_caller = run {$id} was called by run {$caller}, and is deleted with that one
stop_first = run {$id} is {$state}; stop it first with `turnwise stop {$id}`
deleted = Deleted {$runs} {$runs ->
    [one] run
   *[other] runs
  }.
pruned = Deleted {$runs} {$runs ->
    [one] run
   *[other] runs
  } and {$attachments} {$attachments ->
    [one] attachment
   *[other] attachments
  }. The store took {$before} and now takes {$after}.
tested = {$passed} passed, {$failed} failed
nothing_beside = {$path} has no {$wanted} beside it
no_case = {$path} holds no case
case_passed = ok{"  "}
case_failed = FAIL
differs =
    {$what}: expected {$wanted}
    {"  "}but got {$got}
containing = {$part} in it
given_to = given to {$step}
pick_one = choose a flow of {$path} with --pick: {$ids}
has_errors = {$path} has {$errors} {$errors ->
    [one] error
   *[other] errors
  }
batch_empty = The batch is empty.
undeclared_input = warning: the flow declares no input `{$name}`; it has {$known}
not_a_pin = a pin has `output`, `error`, `answer` or `item` and nothing else, or is a list of such pins
