// What every feature stands on. It is part of the entry script, so its state exists once.
export * from './dsh.ts'
export * from './engine.ts'
export * from './language.ts'
export * from './navigate.ts'
export * from './parts.tsx'
export * from './sheets.ts'
export * from './store.ts'
export * from './views.tsx'
