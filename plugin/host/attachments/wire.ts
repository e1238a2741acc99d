// What passes between a card's paper-clip and the host half.

export interface FileFacts {
  id: string
  name: string
  type: string
  size: number
}

/** Why an image goes to the model as a file. */
export type Demotion = 'text-model' | 'refused'

export interface CardFile extends FileFacts {
  /** False while it is being uploaded. */
  staged: boolean
  /** A data URL. */
  thumbnail?: string
  demotion?: Demotion
}

/** The files of one question or approval. */
export interface TrayView {
  id: string
  /** The tool call that its card belongs to, if the card names one. */
  callId?: string
  /** The answer is in, and waits for the uploads. */
  answered: boolean
  files: CardFile[]
}

export interface FileAddress {
  tray: string
  id: string
}

export type Announcement = FileAddress & FileFacts

export interface Staging extends FileAddress {
  /** From DSH's upload service. */
  receiptId: string
  thumbnail?: string
}

/** How an announced file ended: ready to go with the answer, taken off by a person, or too late for its card. */
export type Fate = 'staged' | 'removed' | 'closed' | 'full'
