import { useRef } from 'react'
import { type Feature, lazyView, type SessionSlotProps, slot } from '../shell/index.ts'

const chunk = () => __loadChunk<typeof import('../chunks/attachments.tsx')>('./client.attachments.js')
const CardFiles = lazyView(chunk, 'CardFiles')

/** The cards have no slot. The dock beside them stays mounted while one is pending, and knows its session. */
function Dock({ sessionId, useSessionStatus }: SessionSlotProps) {
  const pending = useSessionStatus((statuses) => statuses.get(sessionId)?.pendingInteraction)
  const card = pending?.kind === 'question' || pending?.kind === 'approval' ? pending : undefined
  // Uploads can outlast their card, so the view stays once a session has had one.
  const asked = useRef(new Set<string>()).current
  if (card) asked.add(sessionId)
  return asked.has(sessionId) && <CardFiles key={sessionId} session={sessionId} card={card} />
}

export const attachments: Feature = {
  needs: ['fileUpload'],
  mount: (ctx) => slot(ctx, 'conversation.input.dock', { id: 'turnwise-attachments', order: 90 }, Dock),
}
