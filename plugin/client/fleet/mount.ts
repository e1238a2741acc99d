import { type Feature, lazyView, provide } from '../shell/index.ts'

export const chunk = () => __loadChunk<typeof import('../chunks/agents.tsx')>('./client.agents.js')

export const fleet: Feature = {
  needs: ['sessions', 'uiSession'],
  mount: (ctx) => provide(ctx, { Fleet: lazyView(chunk, 'Fleet') }),
}
