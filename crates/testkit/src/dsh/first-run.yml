# Skips the first-run dialogs and keeps the default workspace inside the private home.
- id: ui-settings-general
  config: { welcomeNoticeVersion: 2026-09-28.1 }
- id: workspace-controller
  config:
    documentsDirectory: !!js dshHomePath('documents')
# It needs a download that the single-file runtime lacks, and would warn at every start.
- { id: office-to-pdf, disabled: true }
