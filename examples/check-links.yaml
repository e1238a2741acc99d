name: Check links
description: Requests each URL, eight at a time, and lists the broken ones. Needs no model.
inputs:
  urls: { type: array, items: { type: string }, description: The URLs to check }
steps:
  - id: visit
    kind: each
    items: input.urls
    concurrency: 8
    do: { kind: fetch, url: "{item}", timeout: 20s, retry: 2 }
    on_error: continue
  - id: report
    kind: fail
    when: up.visit.failed
    message: 'Broken links: {{ up.visit.failed | map(attribute="item") | list }}'
  - { id: fine, kind: transform, template: All links work. }
