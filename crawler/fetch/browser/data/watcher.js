// Runs before a page's own scripts. It tells when the page has settled, and writes it out.
(() => {
    if (window !== top) return;

    // While nothing is being loaded, the page's clock is moved on, so that its timers cost no waiting.
    const SKIPPED_MS = 5000, LEAST_SKIP_MS = 100;
    const QUIET_MS = 10, QUIET_AFTER_UNSEEN_WORK_MS = 400, QUIET_IF_BLANK_MS = 1500;
    const CHANGES_OF_A_CLOCK = 5, LEAST_TEXT = 200, SCREENS_IN_A_SCROLL = 40;

    const real = Object.fromEntries(
        ["setTimeout", "setInterval", "clearTimeout", "requestAnimationFrame"].map(name => [name, window[name].bind(window)]),
    );
    const RealDate = Date, RealPromise = Promise, realNow = performance.now.bind(performance);
    const replaceState = history.replaceState.bind(history);
    const postToPort = MessagePort.prototype.postMessage;
    const timers = new Map();
    let skipped = 0, skipLimit = SKIPPED_MS, requests = 0, lastChange = 0;
    let quietMs = QUIET_MS, leftFor = null, isOver = false;

    const now = () => realNow() + skipped;
    const sleep = ms => new RealPromise(wake => real.setTimeout(wake, ms));
    const frame = () => new RealPromise(wake => (real.requestAnimationFrame(wake), real.setTimeout(wake, 1000)))
        .then(nextTask).then(nextTask);  // observers hear of a frame only after it
    const nextTask = () => new RealPromise(wake => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = wake;
        postToPort.call(port2, 0);
    });

    performance.now = now;
    RealDate.now = (dateNow => () => dateNow() + Math.round(skipped))(RealDate.now);
    window.Date = new Proxy(RealDate, {
        construct: (_, given, kind) => Reflect.construct(RealDate, given.length ? given : [RealDate.now()], kind),
    });
    RealDate.prototype.constructor = Date;

    for (const [name, repeats] of [["setTimeout", false], ["setInterval", true]]) {
        window[name] = (work, delay, ...given) => {
            if (isOver) return 0;
            const ms = Math.max(0, +delay || 0);
            const run = () => {
                if (repeats) timer.due = now() + ms;
                else clear(id);
                typeof work === "function" ? work.apply(window, given) : (0, eval)(String(work));
            };
            const timer = { due: now() + ms, run }, id = real[name](run, ms);
            timers.set(id, timer);
            return id;
        };
    }
    const clear = id => void (timers.delete(+id), real.clearTimeout(id));
    window.clearTimeout = window.clearInterval = clear;
    window.requestIdleCallback = work => setTimeout(work, 1, { didTimeout: false, timeRemaining: () => 50 });
    window.cancelIdleCallback = clear;

    const nextDue = () => {
        let due = Infinity;
        for (const timer of timers.values()) due = Math.min(due, timer.due);
        return due;
    };
    const hasTimers = () => skipped + Math.max(LEAST_SKIP_MS, nextDue() - now()) <= skipLimit;

    async function skipTime() {
        for (const before = requests; requests === before && hasTimers(); await nextTask()) {
            skipped += Math.max(LEAST_SKIP_MS, nextDue() - now());
            const due = [...timers].filter(([, timer]) => timer.due <= now() + 1).sort((a, b) => a[1].due - b[1].due);
            for (const [id, timer] of due) {
                try {
                    if (timers.has(id)) timer.run();
                } catch (error) {
                    reportError(error);
                }
                await null;
            }
        }
    }

    function before(owner, name, note) {
        if (!owner?.[name]) return;
        owner[name] = new Proxy(owner[name], {
            apply: (...call) => (note(), Reflect.apply(...call)),
            construct: (...call) => (note(), Reflect.construct(...call)),
        });
    }
    const noteRequest = () => requests++;
    let unseenWorks = 0;
    const noteUnseenWork = () => {
        quietMs = QUIET_AFTER_UNSEEN_WORK_MS;
        if (unseenWorks++ < 20) requests++, lastChange = realNow();
    };
    before(window, "fetch", noteRequest);
    before(XMLHttpRequest.prototype, "send", noteRequest);
    // React draws in slices, with a message between each two, and shows nothing until the last.
    let slices = 0;
    before(MessagePort.prototype, "postMessage", () => slices++ < 1000 && (lastChange = realNow()));
    before(window, "Worker", noteUnseenWork);
    before(Worker.prototype, "postMessage", noteUnseenWork);
    before(IDBFactory.prototype, "open", noteUnseenWork);
    before(WebAssembly, "instantiate", noteUnseenWork);
    before(WebAssembly, "instantiateStreaming", noteUnseenWork);
    before(window, "WebSocket", noteUnseenWork);

    // A place that changes again and again is a clock or a ticker, unless the page grows with it.
    const changes = new WeakMap(), elements = document.getElementsByTagName("*");
    let mostElements = 0;
    const watched = { childList: true, characterData: true, subtree: true };
    const observer = new MutationObserver(records => {
        let isNews = elements.length > mostElements;
        mostElements = Math.max(mostElements, elements.length);
        for (const target of new Set(records.map(record => record.target))) {
            changes.set(target, (changes.get(target) ?? 0) + 1);
            isNews ||= changes.get(target) <= CHANGES_OF_A_CLOCK;
        }
        if (isNews) lastChange = realNow();
        if (records.some(record => [...record.addedNodes].some(node => node.localName === "script"))) requests++;
    });
    observer.observe(document, watched);
    Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
        apply(...call) {
            const root = Reflect.apply(...call);
            observer.observe(root, watched);
            return root;
        },
    });

    // Where the page wants to go is for the crawl to decide.
    window.navigation?.addEventListener("navigate", event => {
        const isDownload = event.downloadRequest !== null;
        if (isOver || (event.destination.sameDocument && !isDownload)) return;
        // A router may yet turn it into a step within this document.
        if (event.canIntercept && !isDownload && hasRouter) return;
        event.preventDefault();
        if (!isDownload && !event.formData) leftFor ??= event.destination.url;
    });
    let hasRouter = false;
    if (window.navigation) before(navigation, "addEventListener", () => (hasRouter = true));

    function* roots(root = document) {
        yield root;
        for (const element of root.querySelectorAll("*")) if (element.shadowRoot) yield* roots(element.shadowRoot);
    }

    // As it is shown: a shadow root in place of its host's children, and those in their slots.
    function composed(node, into) {
        const copy = into.importNode(node, node.localName === "template");
        const assigned = node.assignedNodes?.() ?? [];
        for (const child of assigned.length ? assigned : (node.shadowRoot ?? node).childNodes)
            if (!(node.shadowRoot && child.localName === "style")) copy.append(composed(child, into));
        return copy;
    }

    function shown() {
        const root = document.documentElement ?? document.createElement("html");
        const hasShadows = [...roots()].length > 1;
        return hasShadows ? composed(root, document.implementation.createHTMLDocument()) : root;
    }

    function textOf(root) {
        let text = "";
        const walker = document.createTreeWalker(root.querySelector("body") ?? root, NodeFilter.SHOW_TEXT);
        while (text.length < LEAST_TEXT && walker.nextNode()) {
            const { data, parentElement } = walker.currentNode;
            if (data.trim() && !parentElement.closest("script, style, noscript, title")) text += data.trim() + " ";
        }
        return text;
    }
    const isBlank = text => text.length < LEAST_TEXT && /^\s*$|loading|please wait/i.test(text);

    async function quiet(ms, deadline) {
        await frame();
        for (let left; (left = Math.min(lastChange + ms(), deadline) - realNow()) > 0;) await sleep(left);
    }

    const firstUrl = location.href;
    function written(root, mostBytes) {
        // The page is stored under the address that was asked for, and its links must still lead where they did.
        if (new URL("a", firstUrl).href !== new URL("a", document.baseURI).href && !root.querySelector("base[href]"))
            root.querySelector("head")?.prepend(Object.assign(document.createElement("base"), { href: document.baseURI }));
        const html = (document.doctype ? "<!DOCTYPE html>" : "") + root.outerHTML;
        return html.length > mostBytes ? null : html.toWellFormed?.() ?? html;
    }

    Object.defineProperty(window, "__pagekin", { value: Object.freeze({
        // With `html` only if nothing in the page is left to wait for, or there is no time left.
        async settle({ skips, ms, selector, mostBytes }) {
            const deadline = realNow() + ms;
            if (skips && document.readyState !== "loading") await skipTime();
            await quiet(() => quietMs, Math.min(deadline, realNow() + 500));
            const isLate = realNow() >= deadline;
            if (!isLate && (document.readyState === "loading" || hasTimers() || realNow() < lastChange + quietMs))
                return {};
            const isFound = !selector || [...roots()].some(root => root.querySelector(selector));
            const root = shown(), text = textOf(root);
            const mayYetDraw = isBlank(text) && !leftFor && realNow() < lastChange + QUIET_IF_BLANK_MS;
            if (!isLate && (mayYetDraw || !(isFound || leftFor))) return sleep(50).then(() => ({}));
            return {
                html: written(root, mostBytes), isFound, isLate, leftFor,
                isBlank: isBlank(text), isShort: text.length < LEAST_TEXT, size: elements.length + document.documentElement?.scrollHeight,
            };
        },

        // A screen at a time, since what lies between may load only once it is seen.
        async scroll() {
            const boxes = [...elements].filter(box =>
                box.clientHeight > innerHeight / 4 && box.scrollHeight > box.clientHeight + 1
                && /auto|scroll/.test(getComputedStyle(box).overflowY));
            for (const box of new Set([document.scrollingElement, ...boxes.slice(0, 5)])) {
                const end = box.scrollHeight - box.clientHeight;
                const step = Math.max(box.clientHeight, (end - box.scrollTop) / SCREENS_IN_A_SCROLL, 1);
                // From above the end, which may have stayed in view as the page grew.
                for (let top = Math.min(box.scrollTop, end - step) - step; top < end; await frame())
                    box.scrollTo({ top: top = Math.min(end, top + step), behavior: "instant" });
            }
            dispatchEvent(new Event("scroll"));
            await frame();
            skipLimit = skipped + SKIPPED_MS;
        },

        // The tab stays on this page until the next.
        end() {
            isOver = true;
            [...timers.keys()].forEach(clear);
            window.requestAnimationFrame = () => 0;
        },

        // A route of the same document would not load anew.
        makeWay: () => replaceState(null, "", location.origin + "/.pagekin-left"),
    }) });
})();
