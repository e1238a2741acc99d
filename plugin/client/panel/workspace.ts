import { service, useCurrentSession } from '../shared/index.ts'

/** A session's folder never changes, so it need not be watched. */
export const folderOf = (session: string | undefined): string | undefined =>
  session === undefined ? undefined : service('sessions')?.list.getSnapshot().byId[session]?.cwd

/** The folder of the session behind the panel. Its `.turnwise/` flows are part of the library. */
export const useWorkspace = (): string | undefined => folderOf(useCurrentSession())
