import type { Locator, Page } from '@playwright/test'

export const button = (within: Page | Locator, name: string): Locator =>
  within.getByRole('button', { name, exact: true })
export const tab = (within: Page | Locator, name: string): Locator => within.getByRole('tab', { name, exact: true })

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
