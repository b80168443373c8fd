import { useState } from "preact/hooks";
import { useAction } from "./api/hooks";
import { setToken } from "./api/token";
import { useTitle } from "./route";
import { Outcome } from "./ui/Notice";

export function SignIn() {
  useTitle("Sign in");
  const [typed, setTyped] = useState("");
  const action = useAction();
  const submit = (event: Event) => {
    event.preventDefault();
    void action.run(async () => {
      const response = await fetch("api/workers", { headers: { Authorization: `Bearer ${typed.trim()}` } });
      if (response.status === 401) throw new Error("That is not this worker's token.");
      setToken(typed.trim());
    });
  };
  return (
    <main class="sign-in">
      <form class="card padded stack" onSubmit={submit}>
        <img src="static/logo.svg" alt="" />
        <h1>Sign in to Bucketline</h1>
        <p class="muted">
          Open the link that <code>bucketline serve</code> printed when it last started, or enter the token.
        </p>
        <label class="stack tight">
          Token
          <input type="password" required autofocus value={typed} onInput={(e) => setTyped(e.currentTarget.value)} />
        </label>
        <Outcome action={action} />
        <button class="primary">Sign in</button>
      </form>
    </main>
  );
}
