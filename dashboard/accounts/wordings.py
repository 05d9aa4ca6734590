"""What the record says. An action ends with its subject, which the API gives apart."""

from runner.messages import Wording

STARTED = Wording("record.started", "started %(subject)s")
CANCELLED = Wording("record.cancelled", "cancelled %(subject)s")
MOVED_UP = Wording("record.moved_up", "moved up %(subject)s")
APPROVED_AND_STARTED = Wording(
    "record.approved_and_started", "approved %(commit)s and started %(subject)s"
)
STARTED_BISECTION = Wording("record.started_bisection", "started a bisection of %(subject)s")
TRIAGED = Wording("record.triaged", "triaged %(subject)s")
REMOVED_TRIAGE = Wording("record.removed_triage", "removed the triage of %(subject)s")
REGISTERED = Wording("record.registered", "registered %(subject)s")
UNREGISTERED = Wording("record.unregistered", "unregistered %(subject)s")
REMOVED_LOG = Wording("record.removed_log", "removed the CI log %(subject)s")
PINNED = Wording("record.pinned", "pinned the reference build %(subject)s")
UNPINNED = Wording("record.unpinned", "unpinned the reference build of %(subject)s")
ADDED_SCHEDULE = Wording("record.added_schedule", "added the schedule %(subject)s")
EDITED_SCHEDULE = Wording("record.edited_schedule", "edited the schedule %(subject)s")
PAUSED_SCHEDULE = Wording("record.paused_schedule", "paused the schedule %(subject)s")
RESUMED_SCHEDULE = Wording("record.resumed_schedule", "resumed the schedule %(subject)s")
REMOVED_SCHEDULE = Wording("record.removed_schedule", "removed the schedule %(subject)s")
STARTED_CAMPAIGN = Wording("record.started_campaign", "started the campaign %(subject)s")
CHANGED_CAMPAIGN = Wording("record.changed_campaign", "changed the campaign %(subject)s")
REMOVED_CAMPAIGN = Wording("record.removed_campaign", "removed the campaign %(subject)s")
CLAIMED = Wording("record.claimed", "claimed %(subject)s")
CHANGED_CLAIM = Wording("record.changed_claim", "changed the claim on %(subject)s")
RELEASED = Wording("record.released", "released %(subject)s")
APPROVED = Wording("record.approved", "approved %(subject)s")
ASKED_TO_RUN = Wording("record.asked_to_run", "asked to run %(subject)s")
ACCEPTED = Wording("record.accepted", "accepted %(subject)s")
WITHDREW = Wording("record.withdrew", "withdrew the acceptance of %(subject)s")
STATED_MERGE = Wording("record.stated_merge", "said that CI merged %(subject)s")
RETRIED = Wording("record.retried", "retried %(subject)s")
TURNED = Wording("record.turned", "turned %(subject)s")
SET_WHEELS = Wording("record.set_wheels", "set the wheel addresses of %(subject)s")
SET_TARGET = Wording("record.set_target", "set the target of %(subject)s")
ADDED_ADDRESS = Wording("record.added_address", "added the address for messages %(subject)s")
REMOVED_ADDRESS = Wording("record.removed_address", "removed the address for messages %(subject)s")
SENT_TEST = Wording("record.sent_test", "sent a test message to %(subject)s")
INVITED = Wording("record.invited", "invited %(subject)s")
SET_ROLE = Wording("record.set_role", "set the role of %(subject)s")
MADE_LINK = Wording("record.made_link", "made a new link for %(subject)s")
REMOVED_ACCOUNT = Wording("record.removed_account", "removed the account %(subject)s")
MADE_API_TOKEN = Wording("record.made_api_token", "made the API token %(subject)s")
REVOKED_API_TOKEN = Wording("record.revoked_api_token", "revoked the API token %(subject)s")
MADE_WORKER_TOKEN = Wording("record.made_worker_token", "made a token for the worker %(subject)s")
REVOKED_WORKER_TOKEN = Wording(
    "record.revoked_worker_token", "revoked the token of the worker %(subject)s"
)

# Subjects.
RUN = Wording("record.run", "run %(id)s: %(title)s")
BISECTION = Wording("record.bisection", "bisection %(id)s: %(test)s")
OF = Wording("record.of", "%(part)s of %(whole)s")
IN = Wording("record.in", "%(file)s in %(campaign)s")
INTO = Wording("record.into", "%(base)s into %(check)s")
TO_ROLE = Wording("record.to_role", "%(user)s to %(role)s")
ACCEPTANCE = Wording("record.acceptance", "%(verdict)s for %(commit)s: %(reason)s")
SETBACKS = Wording("record.setbacks", "what had failed with GitHub")
POSTING_ON = Wording("record.posting_on", "posting to GitHub on")
POSTING_OFF = Wording("record.posting_off", "posting to GitHub off")
ROLES = (
    Wording("record.no_rights", "no rights"),
    Wording("record.viewer", "viewer"),
    Wording("record.maintainer", "maintainer"),
    Wording("record.administrator", "administrator"),
)
