// The kanban plugin renamed its cards to tickets; both namings are in use.

import type { CommentOnTicket, Outcome } from '../../protocol.generated.ts'
import type { Context } from '../dsh/context.ts'

export async function readTicket(ctx: Context, id: string): Promise<Outcome> {
  const kanban = ctx.get('kanban')
  const ticket = await (kanban?.getTicket ?? kanban?.getCard)?.call(kanban, id)
  return { type: 'ticket', ticket: ticket ?? null }
}

export async function commentOnTicket(ctx: Context, { id, text }: CommentOnTicket): Promise<null> {
  const kanban = ctx.get('kanban')
  await (kanban?.addTicketComment ?? kanban?.addComment)?.call(kanban, id, text)
  return null
}
