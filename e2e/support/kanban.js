// A DSH plugin that stands where the kanban board does: it offers tickets, and calls the `pipeline` service.
export const inject = ['connection']

export function apply(ctx) {
  const comments = {}
  const calls = new Map()
  const read = async (id) => ({ id, comments: comments[id] ?? [] })
  const add = async (id, text) => {
    comments[id] = [...(comments[id] ?? []), { text }]
  }
  const namings = {
    ticket: { getTicket: read, addTicketComment: add, getCard: undefined, addComment: undefined },
    card: { getCard: read, addComment: add, getTicket: undefined, addTicketComment: undefined },
  }
  const board = { ...namings.ticket }
  ctx.provide('kanban', board)

  const orders = {
    naming: ({ naming }) => Object.keys(Object.assign(board, namings[naming])),
    comments: ({ id }) => comments[id] ?? [],
    abort: ({ name }) => calls.get(name).abort(),
    ask: ({ method, args }) => ctx.get('pipeline')[method](...args),
    async run({ id, inputs, session, name }) {
      calls.set(name, new AbortController())
      const parentAgent = session && (await ctx.get('sessionController').resolveAgent(session)).agent
      return ctx.get('pipeline').run(id, inputs, undefined, { parentAgent, externalSignal: calls.get(name).signal })
    },
  }
  const fetch = async (request) => {
    const order = await request.json()
    try {
      return Response.json({ value: await orders[order.do](order) })
    } catch (error) {
      return Response.json({ rejected: error.message })
    }
  }
  ctx.effect(() =>
    ctx.connection.fetch.register({ path: '/api/kanban', methods: ['POST'], requestBody: 'buffered', fetch }),
  )
}
