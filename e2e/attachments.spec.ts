import { expect, test, tool } from './support/index.ts'

const QUESTION = tool('ask_user_question', {
  questions: [{ id: 'look', question: 'Which layout?', options: [{ label: 'Wide' }, { label: 'Narrow' }] }],
})
const ESCALATION = tool('bash', {
  command: 'echo allowed',
  description: 'Say so',
  sandbox_permissions: 'danger-full-access',
  justification: 'It needs the network.',
})
const UPLOADS = '**/uploadFileBinary*'

const text = (name) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(`Contents of ${name}`) })

/** A picture that differs from those of other hues, as DSH stores equal ones once. */
async function picture(page, name, hue = 0) {
  const url = await page.evaluate((hue) => {
    const canvas = Object.assign(document.createElement('canvas'), { width: 64, height: 48 })
    Object.assign(canvas.getContext('2d'), { fillStyle: `hsl(${hue} 70% 55%)` }).fillRect(0, 0, 64, 48)
    return canvas.toDataURL()
  }, hue)
  return { name, mimeType: 'image/png', buffer: Buffer.from(url.split(',')[1], 'base64') }
}

/** Sends the events that a browser sends when a file is pasted or dropped. */
const give = (target, how, name) =>
  target.evaluate(
    (element, [how, name]) => {
      const data = new DataTransfer()
      data.items.add(new File(['Some text'], name, { type: 'text/plain' }))
      const bubbling = { bubbles: true, cancelable: true }
      if (how === 'paste') element.dispatchEvent(new ClipboardEvent('paste', { clipboardData: data, ...bubbling }))
      for (const type of how === 'drop' ? ['dragenter', 'dragover', 'drop'] : []) {
        element.dispatchEvent(new DragEvent(type, { dataTransfer: data, ...bubbling }))
      }
    },
    [how, name],
  )

async function pick(page, ...files) {
  const chooser = page.waitForEvent('filechooser')
  await page.getByRole('button', { name: 'Attach files' }).click()
  await (await chooser).setFiles(files)
}

const chips = (page) => page.getByRole('list', { name: 'Attached files' }).getByRole('listitem')
const card = (page) => page.locator('[data-question-key], [data-approval-key]')

async function staged(page, count) {
  await expect(chips(page)).toHaveCount(count)
  await expect(chips(page).getByRole('progressbar')).toHaveCount(0)
}

async function answer(page) {
  await card(page).getByRole('radio', { name: 'Wide' }).click()
  await card(page).getByRole('button', { name: 'Submit' }).click()
}

const everything = (request) => request.messages.map((message) => message.text).join('\n')
const images = (request) => request.messages.filter(({ role }) => role === 'image')

/** Starts a turn that stops at a card. The result waits for the turn's end and gives the model's last request. */
async function ask({ dsh, model }, session, prompt, call = QUESTION) {
  const match = { session: session.id }
  await model.on(match, call, 'Thanks')
  const before = (await model.requests(match)).length
  const turn = dsh.turn(session, prompt)
  return async (requests = 2) => {
    await turn
    const made = (await model.requests(match)).slice(before)
    expect(made).toHaveLength(requests)
    return made.at(-1)
  }
}

test('files on a question outlast a reload and reach the model once, with the answer', async ({ dsh, model, page }) => {
  const session = await dsh.open(page)
  const answered = await ask({ dsh, model }, session, 'Lay out the page')
  await pick(page, ...(await Promise.all([0, 1, 2, 3, 4].map((n) => picture(page, `shot${n}.png`, n * 60)))))
  await staged(page, 3)
  await card(page).getByRole('textbox').click()
  await give(card(page).getByRole('textbox'), 'paste', 'pasted.txt')
  await give(card(page).getByText('Which layout?'), 'drop', 'dropped.txt')
  await pick(page, text('mistake.txt'))
  await page.getByRole('button', { name: 'Remove mistake.txt' }).click()
  await page.getByRole('button', { name: '+4' }).click()
  await staged(page, 7)

  await page.reload()
  await expect(chips(page)).toHaveText([/shot4/, /pasted\.txt.*TXT · 9 B/, /dropped/])
  await expect(chips(page).first().locator('img')).toBeVisible()
  await card(page).locator('[aria-expanded="true"]').click()
  await expect(page.getByRole('button', { name: 'Attach files' })).toBeHidden()
  await card(page).locator('[aria-expanded="false"]').click()
  await staged(page, 3)
  expect(await model.requests({ session: session.id })).toHaveLength(1)

  await answer(page)
  const request = await answered()
  expect(request.latest).toContain('"selected":["Wide"]')
  expect(images(request)).toHaveLength(5)
  expect(new Set(JSON.stringify(await model.body(request)).match(/"data":"[^"]+/g)).size).toBe(5)
  for (const name of ['pasted.txt', 'dropped.txt']) {
    expect(request.messages.filter((message) => message.text.includes(name))).toHaveLength(1)
  }
  expect(everything(request)).not.toContain('mistake.txt')
  await expect(page.locator('[data-composer-seat]')).not.toContainText('dropped')
})

test('a question is answered with files alone', async ({ dsh, model, page }) => {
  const answered = await ask({ dsh, model }, await dsh.open(page), 'Lay out the page')
  const submit = card(page).getByRole('button', { name: 'Submit' })
  const field = card(page).getByRole('textbox')
  await pick(page, text('mistake.txt'))
  await expect(submit).toBeEnabled()
  await page.getByRole('button', { name: 'Remove mistake.txt' }).click()
  await expect(submit).toBeDisabled()

  await pick(page, text('mistake.txt'))
  await expect(submit).toBeEnabled()
  await field.pressSequentially('Mine')
  await expect(field).toHaveValue('Mine')
  await field.clear()
  await page.getByRole('button', { name: 'Remove mistake.txt' }).click()
  await staged(page, 0)

  await pick(page, text('layout.txt'))
  await staged(page, 1)
  await submit.click()
  expect(everything(await answered())).toMatch(/See the attached files.*layout\.txt/s)
})

test('a dismissed or stopped question sends nothing, and the composer keeps its own pastes and drops', async ({
  dsh,
  model,
  page,
}) => {
  const announced = []
  page.on('websocket', (socket) =>
    socket.on(
      'framesent',
      ({ payload }) => payload.includes('turnwiseAttachments/announce') && announced.push(payload),
    ),
  )
  const session = await dsh.open(page)
  const dismissed = await ask({ dsh, model }, session, 'Ask me')
  await pick(page, text('private.txt'))
  await staged(page, 1)
  await card(page)
    .getByRole('button', { name: /dismiss/i })
    .click()
  await dismissed()

  const stopped = await ask({ dsh, model }, session, 'Ask me again')
  await expect(page.getByText('They go with your answer')).toBeVisible()
  await pick(page, text('private.txt'))
  await staged(page, 1)
  await dsh.cancel(session)
  await stopped(1)

  const composer = page.locator('[data-composer-input]')
  await composer.click()
  await give(composer, 'paste', 'for-composer.txt')
  await give(composer, 'drop', 'also-for-composer.txt')
  await expect(page.locator('[data-composer-seat]').getByText(/for-composer/)).toHaveCount(2)
  await expect(chips(page)).toHaveCount(0)

  await dsh.turn(session, 'Anything else?')
  expect(everything((await model.requests({ session: session.id })).at(-1))).not.toMatch(/private\.txt|for-composer/)
  expect(announced).toEqual(Array(2).fill(expect.stringContaining('private.txt')))
  expect(await dsh.events(session, 'turn/start')).toHaveLength(3)
})

test('an answer waits for an upload in flight, unless the person or the page lets it go', async ({
  dsh,
  model,
  page,
}) => {
  const session = await dsh.open(page)
  const held = []
  await page.context().route(UPLOADS, (route) => held.push(route))
  const answerWhileUploading = async (name) => {
    const answered = await ask({ dsh, model }, session, `Ask for ${name}`)
    await pick(page, text(name))
    await expect(page.getByRole('progressbar', { name: `Uploading ${name}` })).toBeVisible()
    await expect.poll(() => held.length).toBe(1)
    await answer(page)
    await expect(page.getByText('Your answer goes out when this upload ends.')).toBeVisible()
    return { answered, upload: held.pop() }
  }

  const slow = await answerWhileUploading('slow.txt')
  expect(await model.requests({ session: session.id })).toHaveLength(1)
  await slow.upload.continue()
  expect(everything(await slow.answered())).toContain('slow.txt"')

  const skipped = await answerWhileUploading('skipped.txt')
  await page.getByRole('button', { name: 'Send without it' }).click()
  expect(everything(await skipped.answered())).not.toContain('skipped.txt"')

  const orphaned = await answerWhileUploading('orphaned.txt')
  await page.goto('about:blank')
  expect(everything(await orphaned.answered())).not.toContain('orphaned.txt"')
  expect(await dsh.events(session, 'turn/start')).toHaveLength(3)
})

test('an approval takes files too, and each failed upload has its own error and retry', async ({
  dsh,
  model,
  page,
}) => {
  const session = await dsh.open(page)
  const refusal = { json: { ok: false, error: { code: 'gateway/internal', message: 'The disk is full', details: {} } } }
  await page.context().route(`${UPLOADS}flaky.txt`, (route) => route.fulfill(refusal), { times: 1 })
  await page.context().route(`${UPLOADS}broken.txt`, (route) => route.fulfill(refusal))

  const allowed = await ask({ dsh, model }, session, 'Run it', ESCALATION)
  await pick(page, text('flaky.txt'), text('broken.txt'), await picture(page, 'proof.png'))
  await expect(card(page).getByRole('alert')).toHaveText([
    'flaky.txt will not be sent: The disk is full',
    'broken.txt will not be sent: The disk is full',
  ])
  await page.getByRole('button', { name: 'Retry flaky.txt' }).click()
  await expect(card(page).getByRole('alert')).toHaveCount(1)
  await staged(page, 3)
  await card(page).getByRole('button', { name: 'Allow once' }).click()
  await expect(page.getByText('broken.txt was not sent.')).toBeVisible()
  const request = await allowed()
  expect(request.latest).toContain('allowed')
  expect(images(request)).toHaveLength(1)
  expect(everything(request)).toContain('flaky.txt')
  expect(everything(request)).not.toContain('broken.txt')

  const rejected = await ask({ dsh, model }, session, 'Run it again', ESCALATION)
  await pick(page, text('why-not.txt'))
  await staged(page, 1)
  await card(page).getByRole('button', { name: 'Reject' }).click()
  expect(everything(await rejected())).toContain('why-not.txt')
})

test('the control floats when the card’s markup is unknown, and a text-only model gets an image as a file', async ({
  dsh,
  model,
  page,
}) => {
  await page.addInitScript(() => {
    const set = Element.prototype.setAttribute
    Element.prototype.setAttribute = function (name, value) {
      set.call(this, name === 'data-question-scroll' ? 'data-renamed' : name, value)
    }
  })
  const session = await dsh.newSession()
  await dsh.selectModel(session, 'deepseek-official', 'deepseek-v4-pro')
  await dsh.open(page, session)
  const answered = await ask({ dsh, model }, session, 'Ask me')
  await pick(page, await picture(page, 'diagram.png'))
  await expect(page.getByText('This model takes no images, so it gets them as files.')).toBeVisible()
  await expect(card(page).getByRole('button', { name: 'Attach files' })).toHaveCount(0)
  await answer(page)
  const request = await answered()
  expect(images(request)).toHaveLength(0)
  expect(everything(request)).toContain('diagram.png')
})
