//! Makes a command stop at its first failing line or pipe stage. What is added keeps each line's number.

use super::{Shell, bash::Mark, lines::Checks};

/// As a command's first line, it leaves failures to the shell's own rules.
pub(crate) const LENIENT: &str = "set +e +o pipefail";
/// A command that stops says so on standard error, with the line's number after this.
pub const STOPPED_AT: &str = "turnwise: stopped at line ";

/// With one of these a command deals with its pipes itself, or hands its functions to a shell that lacks our check.
const LEFT_AS_WRITTEN: [&str; 5] = ["pipefail", "PIPESTATUS", "export -f", "declare -f", "typeset -f"];

/// Gives the first status if it is a failure, and else the last failure of a pipe's stages. 141 is SIGPIPE.
const BASH_CHECK: &str = "_tw_check() { local _tw_one _tw_last=0; for _tw_one; do \
     case $_tw_one in 0|141) ;; *) _tw_last=$_tw_one;; esac; done; return $(($1 ? $1 : _tw_last)); }; ";

/// A restricted PowerShell refuses these, and the engine then refuses what is not UTF-8.
const POWERSHELL_UTF8: &str =
    "try { $OutputEncoding = [Console]::OutputEncoding = New-Object Text.UTF8Encoding $false } catch {}; ";
/// The check on `LASTEXITCODE` is for versions before 7.4, which have no preference for failing programs.
const POWERSHELL_STOP: &str = "$ErrorActionPreference = 'Stop'; \
     if (Test-Path variable:PSNativeCommandUseErrorActionPreference) { $PSNativeCommandUseErrorActionPreference = $true } \
     else { [ValidateScript({ $_ -eq 0 -or $ErrorActionPreference -ne 'Stop' })]$global:LASTEXITCODE = 0 }; ";

impl Shell {
    /// `marks` are those of a bash script.
    pub(super) fn strict(self, script: &str, marks: &[Mark]) -> String {
        let first_line = script.lines().next().unwrap_or_default();
        match (self, first_line.trim() == LENIENT) {
            (Self::Bash, true) => script.to_owned(),
            (Self::Bash, false) => bash(script, marks),
            (Self::PowerShell, true) => format!("{POWERSHELL_UTF8}{}", &script[first_line.len()..]),
            (Self::PowerShell, false) => format!(
                "{POWERSHELL_UTF8}{POWERSHELL_STOP}trap {{ $host.UI.WriteErrorLine([string]$_); \
                 $host.UI.WriteErrorLine('{STOPPED_AT}' + $_.InvocationInfo.ScriptLineNumber); \
                 if ($LASTEXITCODE) {{ exit $LASTEXITCODE }}; exit 1 }}; {script}"
            ),
        }
    }
}

/// `pipefail` cannot tell SIGPIPE from a failure, and would make `if yes | grep -q y` false. So pipes get a check of
/// their own, and `pipefail` is for the scripts that cannot.
fn bash(script: &str, marks: &[Mark]) -> String {
    let checks = Checks::find(script, marks).filter(|_| !LEFT_AS_WRITTEN.iter().any(|word| script.contains(word)));
    let (options, text) = match checks {
        // Bash replaces itself with a lone command, which saves a process. A trap would prevent that.
        Some(checks) if checks.is_needless() => return script.to_owned(),
        Some(checks) => (if checks.has_functions { "-eE" } else { "-e" }, checks.insert_into(script)),
        None => ("-eE -o pipefail", script.to_owned()),
    };
    // The outermost call is on a line of the command itself. Older versions count its lines from 0.
    format!(
        "{BASH_CHECK}_tw_first=$LINENO; _tw_stop() {{ [[ $- != *e* || $BASH_SUBSHELL != 0 ]] || \
         echo \"{STOPPED_AT}$((BASH_LINENO[${{#BASH_LINENO[@]}} - 1] - _tw_first + 1))\" >&2; }}; \
         trap _tw_stop ERR; set {options}; {text}"
    )
}
