tags the approved version:
  pins:
    previous: { output: { output: v1.3.0 } }
    commits: { output: { output: "- Add dark mode" } }
    approve: { output: { version: 1.4.0 } }
  expect:
    given: { commits: v1.3.0..HEAD, notes: Add dark mode, tag: v1.4.0 }

tags nothing after a rejection:
  pins:
    approve: { answer: false }
  expect:
    status: error
    path: [previous, commits, notes, approve]
