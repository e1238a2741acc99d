// A DSH plugin that lets tests read the log of any session, subagents included, without waking it.
export const inject = ['connection', 'sessionQuery']

export function apply(ctx) {
  const fetch = async (request) => {
    const { events } = await ctx.sessionQuery.readSession(new URL(request.url).searchParams.get('session'))
    return Response.json(events)
  }
  ctx.effect(() =>
    ctx.connection.fetch.register({ path: '/api/probe/events', methods: ['GET'], requestBody: 'buffered', fetch }),
  )
}
