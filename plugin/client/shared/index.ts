// What a chunk imports. The shell comes from the entry script; the rest has no state and is copied into each chunk.
export type * from 'dsh-turnwise/client'
// By name: with `export *` from outside, the bundler could not leave out what a chunk does not use.
export {
  askAboutQueues,
  call,
  createStore,
  FlowEditor,
  follow,
  invoke,
  isOutage,
  language,
  navigate,
  openStream,
  Part,
  page,
  said,
  service,
  tabView,
  toFault,
  useArchived,
  useCurrentSession,
  useLanguage,
  useLive,
  useStore,
  watch,
} from 'dsh-turnwise/client'
export * from './budget.tsx'
export * from './buttons.tsx'
export * from './corner.tsx'
export * from './dialog.tsx'
export * from './file-picker.tsx'
export * from './format.tsx'
export * from './inputs.tsx'
export * from './kind-icon.tsx'
export * from './menu.tsx'
export * from './models.tsx'
export * from './notify.tsx'
export * from './run.ts'
export * from './schema-form.tsx'
export * from './snapshot.ts'
export * from './status.tsx'
export * from './surface.tsx'
export * from './toast.ts'
export * from './value-editor.tsx'
export * from './value-view.tsx'
export * from './words.ts'
