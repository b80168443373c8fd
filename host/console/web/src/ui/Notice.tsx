import type { ComponentChildren } from "preact";
import type { Action } from "../api/hooks";
import { sentence } from "../format";
import { Icon } from "./Icon";

export type Tone = "good" | "bad" | "warn" | "info" | "plain";

export const Notice = ({ tone, children }: { tone: Tone; children: ComponentChildren }) => (
  <div class={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
    <Icon name={tone === "bad" || tone === "warn" ? "alert" : "check"} />
    <div>{children}</div>
  </div>
);

export const Trouble = ({ error }: { error?: Error }) => (error ? <Notice tone="bad">{error.message}</Notice> : null);

export const Outcome = ({ action }: { action: Action }) =>
  action.done ? <Notice tone="good">{action.done}</Notice> : <Trouble error={action.error} />;

export const Badge = ({ tone, text }: { tone: Tone; text: string }) => <span class={`badge ${tone}`}>{sentence(text)}</span>;

export const Empty = ({ title, children }: { title: string; children?: ComponentChildren }) => (
  <div class="empty">
    <h3>{title}</h3>
    {children}
  </div>
);
