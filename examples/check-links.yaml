name: Check links
description: Requests each URL, eight at a time, and lists the broken ones. Needs no model.
inputs:
  urls: { type: array, items: { type: string }, description: The URLs to check }
steps:
  visit:
    kind: each
    items: input.urls
    concurrency: 8
    do: { kind: fetch, url: "{item}", timeout: 20s, retry: 2 }
    on_error: continue
    next: broken
  broken:
    kind: transform
    expr: up.visit.failed | map(attribute="item") | list
    next: any
  any:
    kind: branch
    if: { expr: up.broken | length > 0 }
    then: report
    else: fine
  report: { kind: fail, message: "Broken links: {up.broken}" }
  fine: { kind: transform, template: All links work. }
