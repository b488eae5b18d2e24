// The view, held in the page's address, so that a link, a reload and Back all work.

// Every value is text, and one that is not set is missing.
function currentView() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

// A value of null removes its key. Typing replaces the address, and so is one step back.
function changeView(changes, { replaces = false } = {}) {
  const entries = Object.entries({ ...currentView(), ...changes })
    .filter(([, value]) => value !== null && value !== undefined);
  const hash = String(new URLSearchParams(entries));
  if (hash === location.hash.slice(1)) return;
  history[replaces ? "replaceState" : "pushState"](null, "", `#${hash}`);
  dispatchEvent(new PopStateEvent("popstate"));
}

function followView(show) {
  addEventListener("popstate", () => show(currentView()));
  show(currentView());
}

// Returns a test of whether a view differs in these keys from the last that it was given.
function viewWatcher(keys) {
  let last;
  return (view) => {
    const before = last;
    last = JSON.stringify(keys.map((key) => view[key]));
    return last !== before;
  };
}

// An address may have been edited or cut, so whatever is not a number counts as none.
function numbersIn(text) {
  return /^\d+(_\d+)*$/.test(text) ? text.split("_").map(Number) : [];
}

function numbersText(numbers) {
  return numbers.length ? numbers.join("_") : null;
}

// A page that shows one of a recording's events at a time. `show` gets the event and the view.
function startEventPage(command, subject, data, show) {
  const options = data.events.map((event) => element("option", {}, event.name));
  const choose = () =>
    changeView({ event: chooser.selectedIndex || null, span: null, window: null });
  const chooser = element("select", { id: "event", change: choose }, options);
  const main =
    startPage(command, subject, options.length > 0 && element("label", {}, "Event ", chooser));
  const contents = element("div", {}, warning("No samples to show."));
  fill(main, noticeList(data), contents);
  if (!options.length) return;
  followView((view) => {
    chooser.selectedIndex = options[Number(view.event)] ? Number(view.event) : 0;
    show(contents, data.events[chooser.selectedIndex], view);
  });
}
