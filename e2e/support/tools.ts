// Calling our tools and routes, and DSH's `subagent`, as an agent or a script does.
import { randomUUID } from 'node:crypto'
import type { Dsh, Session } from './dsh.ts'
import type { Reply } from './model.ts'

/** One turn in which the agent makes these calls together. A result that is not JSON is what the tool threw. */
export async function callTools(dsh: Dsh, session: Session, ...calls: [name: string, args?: object][]) {
  const prompt = `Call tools ${randomUUID()}`
  await dsh.model.on(prompt, { tools: calls.map(([name, args = {}]) => ({ name, args })) }, 'Called.')
  await dsh.turn(session, prompt)
  const { messages } = await dsh.model.request(prompt, 2)
  const results = messages.filter(({ role }) => role === 'result').slice(-calls.length)
  return results.map(({ text }) => (text.startsWith('{') ? JSON.parse(text) : { thrown: text }))
}

/** The tool call that starts a subagent. */
export const spawn = (prompt: string) => ({ name: 'subagent', args: { description: prompt, prompt } })

/** A reply that starts a subagent of each name, with the prompt `Be <name>.` */
export const delegate = (...names: string[]): Reply => ({
  tools: names.map((name) => ({ name: 'subagent', args: { description: name, prompt: `Be ${name}.` } })),
})

export const pipelineRoute = async (dsh: Dsh, name: string, json: object = {}): Promise<unknown> =>
  (await dsh.fetch(`/pipeline-api/${name}`, { json })).json()
