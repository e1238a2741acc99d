// Reaching our views in DSH's page.
import type { Locator, Page } from '@playwright/test'

export const button = (within: Page | Locator, name: string): Locator =>
  within.getByRole('button', { name, exact: true })
export const tab = (within: Page | Locator, name: string): Locator => within.getByRole('tab', { name, exact: true })
export const heading = (panel: Locator): Locator => panel.locator('.tw-panel-heading')

/** Opens the main panel from DSH's left sidebar. */
export async function openPanel(page: Page, list: 'Library' | 'Runs' = 'Library'): Promise<Locator> {
  await page.getByText('Flows', { exact: true }).first().click()
  const panel = page.locator('.tw-panel')
  await tab(panel, list).click()
  return panel
}

export async function pickFromMenu(opener: Locator, item: string): Promise<void> {
  await opener.click()
  await opener.page().getByRole('menuitem', { name: item, exact: true }).click()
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

/** Goes to a run's page by its address, in a page that shows DSH already. */
export async function openRun(page: Page, { id }: { id: string }): Promise<Locator> {
  await page.goto(new URL(`#turnwise/run/${encodeURIComponent(id)}`, page.url()).href)
  const panel = page.locator('.tw-panel')
  await heading(panel).getByText(id, { exact: true }).waitFor()
  return panel
}

export const stepRow = (panel: Locator, name: string): Locator =>
  panel.getByRole('listbox', { name: 'Timeline' }).getByRole('option', { name })
