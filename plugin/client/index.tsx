import { library } from './library/mount.tsx'
import { panel } from './panel/mount.tsx'
import { runs } from './runs/mount.tsx'
import { attach, type Context, type Feature, languageFeature } from './shell/index.ts'

export * from './shell/index.ts'

const FEATURES: Feature[] = [
  // In the order of mounting.
  languageFeature,
  panel,
  library,
  runs,
]

/** DSH's whole page fails if this throws or lacks a service. A nested inject confines both to one feature. */
export function apply(ctx: Context): void {
  attach(ctx)
  for (const { needs, mount } of FEATURES) ctx.inject(['slots', ...needs], (inner) => void mount(inner))
}
