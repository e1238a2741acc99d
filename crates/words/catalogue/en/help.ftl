not_an_assignment = write it as KEY=VALUE
not_an_amount = write a number such as 2.50
see_help = For more, add --help.
usage = Usage: {$usage}
help_command = Print this help, or that of a command
commands = Commands
arguments = Arguments
options = Options
help_flag = Print help
version_flag = Print version
default = {" "}[default: {$value}]
possible_values = {" "}[possible values: {$values}]
unknown_argument = there is no argument `{$argument}` here
unknown_command = there is no command `{$command}`
missing_argument = `{$argument}` is required
repeated = `{$argument}` can be given only once
conflict = `{$argument}` cannot go with `{$other}`
missing_value = `{$argument}` needs a value
invalid_value = `{$argument}` cannot be `{$value}`
not_a_row = write a row's number, or false
main_examples =
    Examples:
    {"  "}turnwise run fix.yaml --input task='Make the tests pass'
    {"  "}turnwise run fix.yaml --input task=anything --dry-run
    {"  "}turnwise runs --status error
    {"  "}turnwise resume RUN

    Wherever a run is named, a unique beginning of its id will do.

    Environment:
    {"  "}TURNWISE_HOME         The store's folder [default: turnwise in the DSH home]
    {"  "}TURNWISE_SECRET_NAME  The value of {"{"}secret.NAME{"}"}
    {"  "}TURNWISE_DSH          The DSH program, for model steps [default: dsh on PATH]
    {"  "}TURNWISE_LANG         The language of messages, en or zh [default: the system's]
test_examples =
    The cases for NAME.yaml are in NAME.test.yaml:

    {"  "}gives up on a red build:
    {"    "}inputs: {"{"} task: Fix it {"}"}
    {"    "}pins: {"{"} test: {"{"} error: red {"}"} {"}"}
    {"    "}expect: {"{"} status: error, error: Still red {"}"}
completions_examples =
    Example:
    {"  "}source <(turnwise completions bash)
run_examples =
    Examples:
    {"  "}turnwise run review.yaml --input base=main
    {"  "}turnwise run summarize@1.2.0 --batch videos.jsonl --json --max-tokens 500000
    {"  "}turnwise run review.yaml --dry-run --pins pins.yaml
resume_examples =
    Examples:
    {"  "}turnwise resume RUN --max-tokens 2000000
    {"  "}turnwise resume RUN --flow fixed.yaml
edit_examples =
    Example:
    {"  "}turnwise edit RUN longer.yaml
fork_examples =
    Examples:
    {"  "}turnwise fork RUN summarize --flow edited.yaml
    {"  "}turnwise fork RUN summarize --only
    {"  "}turnwise fork RUN transcribe --output corrected.json
approve_examples =
    Example:
    {"  "}turnwise approve RUN --field version=1.4.0
delete_examples =
    Examples:
    {"  "}turnwise delete RUN
    {"  "}turnwise delete --status error,stopped
rehearsal_heading = Rehearsal
budget_heading = Budget (at a limit the run pauses; a batch shares one)
about = Run agent workflows that you can draw, trust and resume
check = Find the mistakes in flow files without running them
test = Check flows against the cases beside them, with dry runs
doctor = Check DSH, its sandbox, the plugin and the store, and say what to do about any fault
schema = Print the JSON Schema of a flow file, for editors
completions = Print a shell's completion script
run = Run a flow. Exits with 0 only if every run is done
runs = List runs, newest first
show = Show a run's steps, or one step's whole input and output
resume = Go on with a paused, failed or stopped run, or retry a finished run's failed items
edit = Change a working run's flow, for the steps that have not started
fork = Start a new run from a step of a past one, keeping the results before it
pause = Pause a run once its current steps finish
stop = Stop a run and its commands, whichever process runs it
approve = Approve the checkpoint that a run waits at
reject = Reject the checkpoint that a run waits at
delete = Delete runs, with their values and folders
prune = Delete old runs and unused attachments, and shrink the store
import = Add flow files, or dsh-flow-queue's and dsh-pipeline's files, to the library
export = Print a library flow as a file
list = List the library, and the flows in ./.turnwise
json_lines = Print one JSON object a line
publish = Publish a library flow's draft as a version that never changes
allow_secrets = Let a flow that an agent wrote, or one in ./.turnwise, read its secrets
serve = Be the engine of the DSH plugin, on standard input and output
flow = A flow file, a folder that holds one, or a library flow
input = Set an input. The value is text unless the input's schema asks for something else
inputs = Read inputs from a JSON or YAML file, or from standard input with -
batch = Make one run for each row of a CSV, TSV, xlsx or JSON Lines file, or of standard input with -
key = Start only once under this key. The same command again reports the runs of the first
pick = Choose among several flows in the file or folder
from = Start at this step
dry_run = Show each prompt and command and the path taken, and call no model, command or server
pins = Take steps' outputs from this file
from_run = Take steps' outputs, and inputs that are not given, from this past run
json_run = Print one line a run: {"{"}"id", "status", "output", "error"{"}"}
max_tokens = Tokens in and out, of all models
max_cost = Cost, by the prices in the settings
max_time = Working time, such as 90s or 2h
resume_flow = Adopt this edited flow for the unfinished steps
edited_flow = The edited flow
new_input = Set an input that the edited flow newly takes
new_inputs = Read such inputs from a JSON or YAML file, or from standard input with -
fork_visit = If the step ran several times: which, by its number in `turnwise show` [default: the last]
run_id = The id of a run, or its first characters. `turnwise runs` lists them
library_flow = The id of a library flow. `turnwise list` lists them
shell = The shell to complete in
fork_step = The id of the step to run again
fork_flow = Use this edited flow
fork_output = Take the JSON or YAML in this file as the step's output, and run only what follows
fork_only = Run this one step alone
delete_status = Every run in these states
keep = How many of the newest runs to keep, in place of the `history` setting. Unfinished runs always stay
runs_flow = Only runs of this library flow
runs_status = Only runs in these states
limit = How many to list
before = Only runs older than this one
show_step = Show only this step, in full, for each time that it ran
show_json = Print one JSON object, with each visit's input and output
field = Fill in a field of the checkpoint's form
answer_visit = Which checkpoint, by its number in `turnwise show`, when several wait
files = Files, or folders of them
json_files = Print one JSON object a file
test_paths = Flow files, case files, or folders of them
export_json = Print JSON, and not the text as it was written
minor = Raise the middle number, and not the last
major = Raise the first number
changelog = Say what changed
table_heading = The table of a batch (needed only where a message asks for one)
sheet = The sheet of a workbook
header = The number of the row that names the columns, or false if none does
delimiter = The character between cells, or tab
encoding = The file's encoding, such as gbk
columns = Names for the columns, in place of the header's
ragged = Take rows that have more or fewer cells than the header
rounded = Take numbers of more than 15 digits as Excel has rounded them
