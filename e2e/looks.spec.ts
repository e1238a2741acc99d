// The theme and the minimap.

import { EditorPage, middleOf } from './support/editor.ts'
import { expect, test } from './support/index.ts'
import { button, openPanel } from './support/views.ts'

const FLOW = `steps:
  sum: { kind: transform, expr: 1 + 1, next: far, at: [0, 0] }
  far: { kind: fail, at: [0, 4000] }`

/** From 0 for black to 255 for white. */
const brightness = (locator, property) =>
  locator.evaluate((element, property) => {
    const canvas = new OffscreenCanvas(1, 1).getContext('2d')
    canvas.fillStyle = getComputedStyle(element)[property]
    canvas.fillRect(0, 0, 1, 1)
    const [red, green, blue] = canvas.getImageData(0, 0, 1, 1).data
    return (red + green + blue) / 3
  }, property)

test('cards, the inspector and dialogs follow the dark theme, also when it changes under them', async ({
  dsh,
  page,
}) => {
  const expectBothThemes = async (surface, text) => {
    for (const colorScheme of ['dark', 'light']) {
      await page.emulateMedia({ colorScheme })
      const contrast = async () => (await brightness(text, 'color')) - (await brightness(surface, 'backgroundColor'))
      await expect.poll(async () => (await contrast()) * (colorScheme === 'dark' ? 1 : -1)).toBeGreaterThan(150)
    }
  }
  const editor = await EditorPage.open(page, dsh, FLOW)
  await editor.card('sum').click()
  await expectBothThemes(editor.card('sum'), editor.card('sum').locator('strong'))
  await expectBothThemes(editor.inspector, editor.field('Expression'))
  await button(await openPanel(page), 'New flow').click()
  await expectBothThemes(page.getByRole('dialog'), page.getByRole('dialog').getByLabel('Name'))
})

test("the minimap opens on request, shows each step's state, and moves the canvas", async ({ dsh, page }) => {
  const editor = await EditorPage.open(page, dsh, FLOW)
  const minimap = editor.root.getByRole('img', { name: 'Minimap' })
  await expect(minimap).toBeHidden()
  await editor.button('Minimap').click()
  await editor.button('Start').click()
  await editor.expectRun('error')
  await expect(minimap.locator('.tw-mini-ok, .tw-mini-bad')).toHaveCount(2)

  await expect(editor.card('far')).toBeHidden()
  await editor.drag(await middleOf(minimap.locator('.tw-mini-ok')), await middleOf(minimap.locator('.tw-mini-bad')))
  await expect(editor.card('far')).toBeVisible()
  await editor.button('Minimap').click()
  await expect(minimap).toBeHidden()
})
