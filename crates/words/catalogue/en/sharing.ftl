# Publishing, exporting and importing flows.

not_published = `{$flow}` cannot be published: {$why}
calls_draft = `{$caller}` calls `{$called}`, which is a draft and can still change. Publish that first, and call its published version
calls_itself = `{$caller}` calls `{$called}`, so the calls would go in a circle
bad_upload = the upload `{$hash}` under `uploads` is damaged. Export the flow again
export_too_large = with its uploaded attachments, `{$flow}` is larger than the {$most} MiB that a flow file may take. Attach the large files by their paths
bad_neighbour = `{$reference}` means {$path}, which has errors
unnamed = (unnamed)
