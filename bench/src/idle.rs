//! What an engine with nothing to do costs. Read from Linux's `/proc`.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    path::Path,
    process::Stdio,
    thread::sleep,
    time::Duration,
};

use anyhow::{Context, Result, ensure};

use crate::{
    peer::{PEERS, Peer},
    report::Report,
    turnwise::Turnwise,
};

/// Long enough for spare threads to end.
const SETTLE: Duration = Duration::from_secs(12);
const WATCH: Duration = Duration::from_secs(10);

pub fn measure(report: &mut Report, turnwise: &Path, python: &Path) -> Result<()> {
    if !cfg!(target_os = "linux") {
        return Ok(());
    }
    let store = Turnwise::warm(turnwise)?;
    let mut engine = store.command().arg("serve").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    writeln!(
        engine.stdin.as_ref().context("no stdin")?,
        r#"{{"jsonrpc":"2.0","id":1,"method":"run.list","params":{{}}}}"#
    )?;
    let mut reply = String::new();
    BufReader::new(engine.stdout.as_mut().context("no stdout")?).read_line(&mut reply)?;
    ensure!(reply.contains("\"result\""), "the engine did not answer: {reply}");
    let [langgraph, dbos] = PEERS.map(|name| Peer::start(python, name, "cold", 1, None));
    let peers = [langgraph?, dbos?];
    let ids = [engine.id(), peers[0].child.id(), peers[1].child.id()];

    sleep(SETTLE);
    let before = ids.map(wake_ups);
    sleep(WATCH);
    let woke: [u64; 3] = std::array::from_fn(|index| wake_ups(ids[index]).saturating_sub(before[index]));
    let memory = ids.map(|id| field(Path::new(&format!("/proc/{id}")), "VmRSS:") as f64 / 1024.0);
    engine.wait()?;

    report.table(&["Idle", "Turnwise", "LangGraph", "DBOS", "Target"]);
    let [ours, langgraph, dbos] = memory.map(|mebibytes| format!("{mebibytes:.1} MiB"));
    report.row(&["Resident memory", &ours, &langgraph, &dbos, "15 MiB"], memory[0] <= 15.0);
    let [ours, langgraph, dbos] = woke.map(|count| count.to_string());
    report.row(&[&format!("Wake-ups in {} s", WATCH.as_secs()), &ours, &langgraph, &dbos, "0"], woke[0] == 0);
    Ok(())
}

fn wake_ups(id: u32) -> u64 {
    let threads = fs::read_dir(format!("/proc/{id}/task")).expect("the process is alive").flatten();
    threads.map(|thread| field(&thread.path(), "voluntary_ctxt_switches:")).sum()
}

fn field(task: &Path, name: &str) -> u64 {
    let status = fs::read_to_string(task.join("status")).expect("the task is alive");
    let value = status.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok());
    value.expect("Linux reports this field")
}
