needs no repair when the tests pass:
  inputs: { task: Add a --verbose flag }
  expect:
    path: [work, test, green, summary]
    given: { test: npm test }

shows the failure to the agent and tests again:
  inputs: { task: Add a --verbose flag, test: [cargo, test] }
  pins:
    test:
      - { error: exit status 101, output: { exitCode: 101, text: "flags::verbose ... FAILED" } }
      - output: { exitCode: 0 }
  expect:
    path: [work, test, green, repair, test, green, summary]
    given: { repair: "flags::verbose ... FAILED" }

gives up after three repairs:
  inputs: { task: Add a --verbose flag }
  pins:
    test: { error: exit status 1 }
  expect:
    error: still fail after three repairs
