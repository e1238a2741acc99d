- insert:
    - { id: turnwise, name: dsh-turnwise }

# Room for a lead, its workers and their helpers. A value that the user sets still wins.
- id: subagent
  config: { maxDepth: 2, maxActiveSubagents: 128 }
