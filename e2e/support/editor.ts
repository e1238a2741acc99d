// The flow editor as a user meets it: by names on the screen, with the mouse and the keyboard.
import { expect, type Locator, type Page } from '@playwright/test'
import type { Flow, SessionFlow } from '../../plugin/protocol.generated.ts'
import type { Dsh, Session } from './dsh.ts'

export async function middleOf(locator: Locator): Promise<{ x: number; y: number }> {
  const box = await locator.boundingBox()
  if (!box) throw new Error(`${locator} is not on the screen`)
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 }
}

export class EditorPage {
  readonly root: Locator
  readonly canvas: Locator
  readonly inspector: Locator
  readonly yaml: Locator

  constructor(
    readonly page: Page,
    private readonly dsh: Dsh,
    readonly session: Session,
  ) {
    this.root = page.locator('.tw-tab')
    this.canvas = this.root.locator('.tw-canvas')
    this.inspector = this.root.locator('.tw-inspector')
    this.yaml = this.root.getByLabel('The flow as YAML')
  }

  /** Opens a session's flow from the sidebar's foot: a new session's, holding `text`, unless one is given. */
  static async open(page: Page, dsh: Dsh, text?: string, existing?: Session): Promise<EditorPage> {
    const session = existing ?? (await dsh.newSession())
    if (text) await dsh.call('session.save', { session: session.id, source: { text } })
    await dsh.open(page, session)
    await page.locator('.tw-foot').click()
    const editor = new EditorPage(page, dsh, session)
    await editor.settled()
    return editor
  }

  /** Waits until the sidebar has stopped sliding in. */
  settled = (): Promise<void> => this.canvas.click({ trial: true })

  card = (id: string): Locator => this.root.locator(`[data-step="${id}"]`)
  port = (id: string, port = 'next'): Locator => this.card(id).locator(`[data-handleid="${port}"]`)
  link = (from: string, port: string, to: string): Locator =>
    this.root.getByLabel(`${from} ${port} → ${to}`, { exact: true })
  button = (name: string): Locator => this.root.getByRole('button', { name, exact: true })
  field = (name: string): Locator => this.inspector.getByLabel(name, { exact: true })

  /** Chooses from the open palette. */
  async pick(search: string): Promise<void> {
    await expect(this.root.getByRole('combobox', { expanded: true })).toBeFocused()
    await this.page.keyboard.type(search)
    await this.page.keyboard.press('Enter')
  }

  async add(search: string): Promise<void> {
    await this.button('Add step').click()
    await this.pick(search)
  }

  async drag(from: { x: number; y: number }, to: { x: number; y: number }): Promise<void> {
    await this.page.mouse.move(from.x, from.y)
    await this.page.mouse.down()
    await this.page.mouse.move(to.x, to.y, { steps: 6 })
    await this.page.mouse.up()
  }

  /** Keeps the page's requests for this method from the engine, until the answered function is called. */
  async holdRequests(method: string): Promise<() => void> {
    let release = () => {}
    const released = new Promise<void>((resolve) => {
      release = resolve
    })
    await this.page.route('**/turnwise/call', async (route) => {
      if (route.request().postData()?.includes(`"${method}"`)) await released
      await route.fallback()
    })
    return release
  }

  async stored(): Promise<SessionFlow> {
    return this.dsh.call('session.get', { session: this.session.id })
  }

  /** The flow as the engine has it, once the editor says that it is saved. */
  async saved(): Promise<Flow> {
    await expect(this.root.locator('.tw-editor-saved')).toHaveAttribute('data-state', 'saved')
    return (await this.stored()).document.flow ?? {}
  }

  expectRun = (state: string): Promise<void> =>
    expect(this.root.locator('[data-run-state]')).toHaveAttribute('data-run-state', state)
}
