import { attachments } from './attachments/mount.tsx'
import { editor, sessionTab } from './editor/mount.tsx'
import { fleet } from './fleet/mount.ts'
import { library } from './library/mount.tsx'
import { panel } from './panel/mount.tsx'
import { recovery } from './recovery/mount.tsx'
import { runs } from './runs/mount.tsx'
import { notices, settings } from './settings/mount.ts'
import { attach, type Context, type Feature, languageFeature, sheetsFeature } from './shell/index.ts'
import { tree } from './tree/mount.tsx'

export * from './shell/index.ts'

const FEATURES: Feature[] = [
  // In the order of mounting.
  languageFeature,
  sheetsFeature,
  editor,
  sessionTab,
  panel,
  library,
  runs,
  fleet,
  tree,
  recovery,
  attachments,
  settings,
  notices,
]

/** DSH's whole page fails if this throws or lacks a service. A nested inject confines both to one feature. */
export function apply(ctx: Context): void {
  attach(ctx)
  for (const { needs, mount } of FEATURES) ctx.inject(['slots', ...needs], (inner) => void mount(inner))
}
