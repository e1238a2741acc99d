// Reading a session's log, and putting a session in a fleet.
import type { Dsh, Session } from './dsh.ts'

type Message = { source: { kind: string }; content: { text?: string }[] }

async function messages(dsh: Dsh, session: Session | string, kind: string): Promise<Message[]> {
  const events = await dsh.events(session, 'user/message')
  return events.map(({ data }) => data as Message).filter(({ source }) => source.kind === kind)
}

/** What people, flows and Turnwise have said in the session. */
export const said = async (dsh: Dsh, session: Session | string): Promise<(string | undefined)[]> =>
  (await messages(dsh, session, 'user')).map(({ content }) => content[0]?.text)

/** The last text block of each message of this kind. */
export const received = async (
  dsh: Dsh,
  session: Session | string,
  kind = 'agent-message',
): Promise<(string | undefined)[]> => (await messages(dsh, session, kind)).map(({ content }) => content.at(-1)?.text)

/** How the session's last turn ended. */
export const lastEnd = async (dsh: Dsh, session: Session | string): Promise<string | undefined> =>
  (await dsh.events(session, 'turn/end')).at(-1)?.data.reason?.kind

/** Puts `member` into the fleet of the workspace that `session` is in. */
export const enrol = (dsh: Dsh, session: Session, member: Session, alias: string): Promise<unknown> =>
  dsh.call('fleet.put', { session: session.id, member: { session: member.id, alias, role: '', note: '' } })
