import type { Feature } from './dsh.ts'

const sheets = new Map<string, HTMLStyleElement>()

/** Puts a style sheet in the page once. It stays, since each change of sheets makes the browser restyle everything. */
export function addSheet(css: string | undefined): void {
  if (!css || sheets.has(css)) return
  const sheet = Object.assign(document.createElement('style'), { textContent: css })
  sheets.set(css, document.head.appendChild(sheet))
}

export const sheetsFeature: Feature = {
  needs: [],
  mount: (ctx) =>
    ctx.effect(() => () => {
      for (const sheet of sheets.values()) sheet.remove()
      sheets.clear()
    }),
}
