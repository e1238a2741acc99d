// A DSH plugin that lets tests see and do what DSH's own API does not offer.
export const inject = ['agents', 'connection', 'sessionQuery']

export function apply(ctx) {
  const stalled = new Map()
  ctx.on('agent/created', ({ agent }) => stalled.get(agent.id)?.promise)

  const orders = {
    /** The log of any session, subagents included, without waking it. */
    events: async ({ session }) => (await ctx.sessionQuery.readSession(session)).events,

    /** Whether each session has an agent in memory, and whether it is archived. */
    presence({ sessions }) {
      const { archivedSessionIds } = ctx.get('workspaceRegistry')
      return sessions.map((id) => ({ loaded: !!ctx.agents.get(id), archived: archivedSessionIds.includes(id) }))
    },

    /** Has the agent report an error, in the way that its loop does. Answers whether plugins heard of it. */
    strayError({ session }) {
      let heard = false
      const stopListening = ctx.on('agent/error', () => {
        heard = true
      })
      ctx.agents.get(session).dispatch.emit('agent/error', { turn: 1, step: 0, error: new Error('A stray error') })
      stopListening()
      return heard
    },

    /** Holds up the waking of this session, as a slow plugin would, for as long as `on` is true. */
    stallWaking({ session, on }) {
      stalled.get(session)?.resolve()
      return on ? !!stalled.set(session, Promise.withResolvers()) : stalled.delete(session)
    },

    /** The status that a logged-in request gets while DSH's request check is gone. */
    async unchecked({ url, json }, request) {
      const { connection } = ctx
      connection.requestRejection = undefined
      const headers = { cookie: request.headers.get('cookie') }
      const sent = globalThis.fetch(url, { method: json ? 'POST' : 'GET', headers, body: JSON.stringify(json) })
      return (await sent.finally(() => delete connection.requestRejection)).status
    },
  }
  const fetch = async (request) => {
    const order = await request.json()
    return Response.json(await orders[order.do](order, request))
  }
  ctx.effect(() =>
    ctx.connection.fetch.register({ path: '/api/probe', methods: ['POST'], requestBody: 'buffered', fetch }),
  )
}
