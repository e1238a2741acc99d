name: Tag a release
description: Drafts release notes from the commits since the last tag, and tags the release once you approve them.
steps:
  - { id: previous, kind: exec, argv: [git, describe, --tags, --abbrev=0] }
  - id: commits
    kind: exec
    argv: [git, log, --no-merges, "--format=- %s", --end-of-options, "{up.previous.output}..HEAD"]
  - id: notes
    kind: agent
    tools: []
    text: |
      Write release notes for these commits as a short list. Leave out what users will not notice.

      {up.commits.output}
  - id: approve
    kind: checkpoint
    note: Tag the release after {up.previous.output} with these notes?
    show: "{up.notes.output}"
    form:
      version: { type: string, pattern: '^\d+\.\d+\.\d+$', description: The new version, examples: [1.4.0] }
  - id: tag
    kind: exec
    argv: [git, tag, --annotate, --cleanup=whitespace, --file=-, "v{up.approve.version}"]
    stdin: "{up.notes.output}"
