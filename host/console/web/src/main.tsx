import "uplot/dist/uPlot.min.css";
import "./styles/theme.css";
import "./styles/controls.css";
import "./styles/pages.css";
import "./styles/editor.css";
import "./styles/form.css";
import "./styles/trace.css";

import { render } from "preact";
import { adoptLinkedToken, setToken, token } from "./api/token";
import { EditorPage } from "./editor/EditorPage";
import { Home } from "./home/Home";
import { JobPage } from "./job/JobPage";
import { links, useRoute, useWindowEvent } from "./route";
import { SignIn } from "./SignIn";
import { IconButton } from "./ui/Icon";
import { applyTheme, switchTheme } from "./ui/theme";

function Page() {
  const [section, name, tab, ledger] = useRoute();
  if (section === "new") return <EditorPage key="" />;
  if (section === "edit" && name) return <EditorPage key={name} job={name} />;
  if (section === "jobs" && name) return <JobPage key={name} name={name} tab={tab} ledger={ledger} />;
  return <Home />;
}

function Console() {
  useWindowEvent("storage");
  if (!token()) return <SignIn />;
  return (
    <>
      <header class="masthead">
        <a class="brand" href={links.home}>
          <img src="static/logo.svg" alt="" /> Bucketline
        </a>
        <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
        <IconButton icon="leave" label="Sign out" onClick={() => setToken(null)} />
      </header>
      <Page />
    </>
  );
}

adoptLinkedToken();
addEventListener("hashchange", adoptLinkedToken);
applyTheme();
render(<Console />, document.body);
