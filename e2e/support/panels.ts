// Reaching our views in DSH's page, and changing settings for one test.
import type { Locator, Page } from '@playwright/test'
import type { Settings } from '../../plugin/protocol.generated.ts'
import type { Dsh } from './dsh.ts'
import type { Reply } from './model.ts'

/** Runs `body` under these settings, and then puts the shared DSH back on the defaults. */
export async function withSettings(dsh: Dsh, settings: Partial<Settings>, body: () => Promise<void>): Promise<void> {
  const mutate = (ops: object[]) => dsh.rpc('settings/mutate', { ns: 'turnwise', ops })
  await mutate(Object.entries(settings).map(([name, value]) => ({ op: 'set', path: [name], value })))
  try {
    await body()
  } finally {
    await mutate(Object.keys(settings).map((name) => ({ op: 'unset', path: [name] })))
  }
}

/** The plugin's detail page. */
export async function openSettings(page: Page): Promise<Locator> {
  await page.getByRole('button', { name: /^(Plugins|插件)$/ }).click()
  await page.getByRole('button', { name: /Turnwise$/ }).click()
  return page.locator('[data-plugin-config]')
}

export async function openFleet(page: Page): Promise<void> {
  await page.getByRole('button', { name: /^(Session flow|会话流程)$/ }).click()
  await page.getByRole('tab', { name: /^(Fleet|编队)$/ }).click()
}

/** A reply that starts a subagent of each name, with the prompt `Be <name>.` */
export const delegate = (...names: string[]): Reply => ({
  tools: names.map((name) => ({ name: 'subagent', args: { description: name, prompt: `Be ${name}.` } })),
})
