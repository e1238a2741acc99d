import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

/** The Chromium on PATH. Without one, Playwright uses the browser that it downloads. */
export function findChromium(): string | undefined {
  const folders = process.env.PATH?.split(delimiter) ?? []
  return folders.flatMap((folder) => [join(folder, 'chromium'), join(folder, 'chromium-browser')]).find(existsSync)
}
