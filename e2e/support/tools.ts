// Having a scripted agent call our tools.
import { randomUUID } from 'node:crypto'
import type { Dsh, Session } from './dsh.ts'

/** One turn in which the agent makes these calls together. A result that is not JSON is what the tool threw. */
export async function callTools(dsh: Dsh, session: Session, ...calls: [name: string, args?: object][]) {
  const prompt = `Call tools ${randomUUID()}`
  await dsh.model.on(prompt, { tools: calls.map(([name, args = {}]) => ({ name, args })) }, 'Called.')
  await dsh.turn(session, prompt)
  const { messages } = await dsh.model.request(prompt, 2)
  const results = messages.filter(({ role }) => role === 'result').slice(-calls.length)
  return results.map(({ text }) => (text.startsWith('{') ? JSON.parse(text) : { thrown: text }))
}
