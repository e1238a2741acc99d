name: Review a branch
description: Gives each changed file to a reviewer of its own, and fails if one finds a bug. Made for CI.
inputs:
  base: { type: string, default: main, description: The branch to compare with }
budget: { tokens: 2000000 }
steps:
  - id: changed
    kind: exec
    argv: [git, diff, --name-only, -z, --relative, --diff-filter=d, --end-of-options, "{input.base}...HEAD"]
  - id: review
    kind: each
    items: up.changed.stdout | split("\u0000") | select | list
    concurrency: 4
    do:
      kind: agent
      text: |
        Review the changes to {item} on this branch, which `git diff {input.base}...HEAD` shows.
        Report only bugs that you are sure of. Change nothing.
      schema:
        type: object
        required: [bugs]
        properties:
          bugs:
            type: array
            default: []
            items: { type: string, description: "The file, the line and what goes wrong" }
  - { id: bugs, kind: transform, expr: 'up.review.rows | map(attribute="bugs") | flatten | join("\n")' }
  - { id: block, kind: fail, when: up.bugs, message: "The review found bugs:\n{up.bugs}" }
  - { id: pass, kind: transform, template: The review found no bugs. }
