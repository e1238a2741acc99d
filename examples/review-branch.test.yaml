passes a clean branch:
  pins:
    changed: { output: { stdout: "src/a.ts\0src/b c.ts\0" } }
    review: { output: { data: { bugs: [] } } }
  expect:
    output: { output: The review found no bugs. }
    given: { review: Review the changes to src/b c.ts }

fails with what the reviewers found:
  pins:
    changed: { output: { stdout: "src/a.ts\0src/b.ts\0" } }
    review:
      - output: { data: { bugs: [] } }
      - output: { data: { bugs: ["src/b.ts:7 divides by zero"] } }
  expect:
    error: src/b.ts:7 divides by zero

passes when nothing changed:
  pins:
    changed: { output: { stdout: "" } }
  expect:
    path: [changed, review, bugs, pass]
