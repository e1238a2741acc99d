import { type Feature, lazyView, provide } from '../shell/index.ts'

const chunk = () => __loadChunk<typeof import('../chunks/views.tsx')>('./client.views.js')

export const library: Feature = {
  needs: [],
  mount: (ctx) =>
    provide(ctx, {
      SaveToLibrary: lazyView(chunk, 'SaveToLibrary'),
      LoadFromLibrary: lazyView(chunk, 'LoadFromLibrary'),
      Starters: lazyView(chunk, 'Starters'),
    }),
}
