use serde_json::json;
use turnwise_flow::{Exec, Fault, Json, Process, Shell};

use crate::{from, scope};

fn resolve(exec: Json, input: Json) -> Result<Process, Fault> {
    from::<Exec>(exec).resolve(&scope(input), Shell::Bash)
}

#[cfg(unix)]
mod in_bash {
    use proptest::prelude::*;

    use super::*;
    use crate::{awkward_text, cases, soup};

    fn output(process: &Process) -> String {
        let reveal = |text: &turnwise_flow::Sealed| text.reveal(&|_| Some("s3 'cret".into())).unwrap();
        let mut command = std::process::Command::new(reveal(&process.argv[0]));
        command
            .args(process.argv[1..].iter().map(reveal))
            .envs(process.env.iter().map(|(name, value)| (name, reveal(value))));
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    }

    /// Commands, and what each prints, with `V` for the value.
    const PLACES: &[(&str, &str)] = &[
        ("printf '<%s>' {input.v}", "<V>"),
        ("printf '<%s>' a{input.v}b{{v}}", "<aVbV>"),
        ("printf '<%s>' '{input.v}' \"{input.v}\"", "<V><V>"),
        ("printf '<%s>' \"it's {input.v}\" 'a \"{input.v}\"'", "<it's V><a \"V\">"),
        ("printf '<%s>' $'\\'{input.v}\\t'", "<'V\t>"),
        ("printf %s \"$(printf '<%s>' {input.v} \"$(printf '%s.' '{input.v}')\")\"", "<V><V.>"),
        ("printf %s \"`printf '<%s>' {input.v}`\"", "<V>"),
        ("printf '<%s>' ${input.v} \"${input.v}\" \"\\{input.v}\" \\{input.v}", "<$V><$V><\\V><V>"),
        ("printf %s \"$(case a in a) printf '<%s>' {input.v};; (b) :;; esac)\" {input.v}", "<V>V"),
        ("# it's {input.v}\nf() { printf '<%s>' {input.v}; }; f", "<V>"),
        ("x={input.v}; for item in 1; do printf '<%s>' \"${x}\" ${item} $((1 << 2)) {input.v}; done", "<V><1><4><V>"),
        (
            "cat <<EOF\nit's \"{input.v}\" $(printf '<%s>' {input.v})\nEOF\nprintf '<%s>' {input.v}",
            "it's \"V\" <V>\n<V>",
        ),
        ("cat <<-'A' <<<{input.v}\n\tit's\n\tA\nprintf '<%s>' {input.v}", "V\n<V>"),
        ("[[ {input.v} == \"{input.v}\" && 1 -eq 1 ]] && sh -c 'printf \"<%s>\" \"$1\"' - {input.v}", "<V>"),
        ("a=({input.v} '{input.v}'); printf '<%s>' \"${a[@]}\" $# a#'{input.v}'", "<V><V><0><a#V>"),
    ];

    proptest! {
        #![proptest_config(cases(25))]

        #[test]
        fn any_text_comes_back_from_every_place(value in awkward_text()) {
            let value = value.replace('\0', "");
            let command: Vec<&str> = PLACES.iter().map(|place| place.0).collect();
            let expected: String = PLACES.iter().map(|place| place.1.replace('V', &value)).collect();
            let command = command.join("\n");
            prop_assert_eq!(output(&resolve(json!({ "command": command }), json!({ "v": value })).unwrap()), expected);
        }

        #[test]
        fn no_accepted_command_runs_its_value(command in soup(&[
            "{input.v}", "{input.v}", "echo ", " ", "'", "\"", "$(", ")", "(", "$((", "))", "${", "}", "`", "\\", "\n", "; ", "#", "[[ ", " ]]",
            " -eq ", "$[", "]", "a[", "]=", "$'", "$", "x=", "let ", "eval ", "1", "cat <<E\n", "\nE\n",
        ], 9)) {
            let command: String = command.chars().filter(|c| c.is_ascii_graphic() && !">&/".contains(*c) || " \n".contains(*c)).collect();
            let input = json!({ "v": "a[$(echo R''AN >&3)]" });
            if let Ok(process) = resolve(json!({ "command": format!("exec 3>&1; PATH=\n{command}") }), input) {
                prop_assert!(!output(&process).contains("RAN"));
            }
        }
    }

    #[test]
    fn an_expression_that_gives_nothing_makes_no_argument() {
        let flag = "{{ '-f' if input.force }}";
        let command = json!({ "command": format!("printf '<%s>' a {flag} \"{flag}\" {{input.blank}}") });
        let argv = json!({ "argv": ["printf", "<%s>", "a", flag, "{input.blank}"] });
        let printed =
            |exec: &Json, force| output(&resolve(exec.clone(), json!({ "force": force, "blank": "" })).unwrap());
        assert_eq!([true, false].map(|force| printed(&command, force)), ["<a><-f><-f><>", "<a><><>"]);
        assert_eq!([true, false].map(|force| printed(&argv, force)), ["<a><-f><>", "<a><>"]);
    }

    #[test]
    fn secrets_reach_the_command_but_not_its_arguments() {
        let process =
            resolve(json!({ "command": "printf %s '{secret.K}' {input.v}" }), json!({ "v": "{secret.K}" })).unwrap();
        assert_eq!(output(&process), "s3 'cret{secret.K}");
        assert!(process.argv.iter().all(|word| word.secrets().is_empty()));
        assert_eq!(process.shown, "printf %s '{secret.K}' {secret.K}");
        assert_eq!(process.env[0].1.reveal(&|_| None).unwrap_err().code, "missing-secret");
    }
}

#[test]
fn places_that_would_run_a_value_are_refused() {
    for command in [
        "echo $(( {input.v} + 1 ))",
        "(( {input.v} ))",
        "echo \"$[{input.v}]\"",
        "echo ${a[{input.v}]}",
        "echo ${a:{input.v}}",
        "a[{input.v}]=1",
        "if [[ {input.v} -gt 1 ]]; then :; fi",
        "[[ 1 -eq \"$(echo {input.v})\" ]]",
        "let x={input.v}",
        "n={input.v}; echo $((n + 1))",
        "n='{input.v}'; [[ $n -gt 1 ]]",
        "declare -i x={input.v}",
        "X=1 eval echo {input.v}",
        "sudo bash -lc \"echo {input.v}\"",
        "cat <<'EOF'\n{input.v}\nEOF",
        "cat <<{input.v}",
        "printf -v {input.v} x",
    ] {
        let fault = resolve(json!({ "command": command }), json!({ "v": "1" })).expect_err(command);
        assert_eq!(fault.code, "unsafe-placeholder", "{command}");
    }
    let inner = resolve(json!({ "argv": ["sh", "-c", "echo {input.v}"] }), json!({ "v": "1" }));
    assert_eq!(inner.unwrap_err().code, "unsafe-placeholder");
    assert!(
        resolve(
            json!({ "command": "bash -c {input.v}; x={input.v}; n=$(wc -l <{input.v}); [ $x -eq $((n + ${#x})) ]" }),
            json!({ "v": "1" })
        )
        .is_ok()
    );
}

#[test]
fn a_list_spreads_in_argv() {
    let process =
        resolve(json!({ "argv": ["{input.tool}", "-n", 5, "x={input.tool}"] }), json!({ "tool": ["a b", 1] })).unwrap();
    assert_eq!(json!(process.argv), json!(["a b", "1", "-n", "5", "x=[\"a b\",1]"]));
    assert_eq!(process.shown, "'a b' 1 -n 5 'x=[\"a b\",1]'");
}

#[test]
fn values_that_a_command_cannot_take_fail_by_name() {
    let code = |input| resolve(json!({ "command": "echo {input.v}" }), input).unwrap_err().code;
    assert_eq!(code(json!({})), "missing-value");
    assert_eq!(code(json!({ "v": "a\0" })), "invalid-value");
    assert_eq!(code(json!({ "v": "a".repeat(200_000) })), "too-large");
    assert_eq!(resolve(json!({ "argv": "{input.v}" }), json!({ "v": [] })).unwrap_err().code, "invalid-value");
}

#[test]
fn powershell_reads_values_from_variables() {
    let script = |command: &str| {
        let process =
            from::<Exec>(json!({ "command": command })).resolve(&scope(json!({ "v": "x" })), Shell::PowerShell)?;
        Ok::<_, Fault>(
            process
                .argv
                .last()
                .unwrap()
                .to_string()
                .rsplit("exit 1 }; ")
                .next()
                .unwrap()
                .replace("${env:TW_VALUE_", "${"),
        )
    };
    assert_eq!(script("echo {input.v}.txt 'it''s $5 {input.v}'").unwrap(), "echo \"${1}.txt\" \"it's `$5 ${2}\"");
    assert_eq!(script("echo \"a {input.v} $(echo {input.v})\"").unwrap(), "echo \"a ${1} $(echo \"${2}\")\"");
    assert_eq!(script("@'\n{input.v}\n'@").unwrap_err().code, "unsafe-placeholder");
}
