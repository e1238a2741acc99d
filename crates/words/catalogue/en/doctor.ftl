version = {$version} on {$os} {$arch}
store = Store
plugin = Plugin
sandbox = Sandbox
sandbox_not_checked = - Sandbox: not checked, since that takes DSH and the plugin
log = The log is {$path}. Send it with any report of a fault.
if_damaged = End DSH and every turnwise. Then put a backup of the folder in its place, or move the folder away to start an empty store.
damaged =
    {$file} is damaged:
    {$damage}
sound = {$file} is sound: format {$format}, {$size}, {$runs} {$runs ->
    [one] run
   *[other] runs
  }
if_set_aside = `turnwise show {$id}` says why. To give it up, use `turnwise delete {$id}`.
set_aside = run {$id} is set aside ({$code})
if_newer = Update this program to the version that wrote the store.
if_busy = End the process that holds it, or bring it back with `fg` if it is suspended.
if_on_network = Set TURNWISE_HOME for both DSH and the terminal.
if_full = Make room on that disk.
if_unwritable = Make the folder yours to write, or set TURNWISE_HOME to another.
if_no_dsh = Put `dsh` on PATH or name it in TURNWISE_DSH. Flows without model steps run without it.
not_found = not found
no_version = {$place} does not tell its version: {$why}
reinstall_dsh = Install DSH again.
if_unsupported = Install DSH {$oldest} or a later {$series}, or a Turnwise that is made for this DSH.
unsupported = {$version} at {$place} is not a version that Turnwise works with
version_at = {$version} at {$place}
ended_with = it ended with {$status}
no_plugin = no profile of {$folder} has dsh-turnwise
if_no_plugin = Install it with `dsh plugin --profile web add`, or set DSH_HOME.
reinstall_plugin = Install the plugin again with {$install}.
plugin_in = {$version} in the profile {$name}
plugin_differs = the profile {$name} has {$other}, and this program is {$version}
if_plugin_differs = They share the store, so update the older one: the plugin with {$install}, and then restart DSH.
if_dsh_fails = Start DSH by itself to see why, or install the plugin again.
no_answer = it did not answer
if_no_bubblewrap = Install bubblewrap, and let it make user namespaces. Until then, commands fail in runs that DSH starts.
if_no_sandbox = Update or install DSH again. Until then, commands fail in runs that DSH starts.
sandbox_fails = a command cannot run in it: {$why}
sandbox_works = a command ran in it
no_command = DSH gave no command
