from django.urls import path

from teaching.submissions import comparison, staff_views, views

app_name = "submissions"
urlpatterns = [
    path("", views.home, name="home"),
    path("queue/", staff_views.queue, name="queue"),
    path("<uuid:token>/", views.detail, name="detail"),
    path("<uuid:token>/commit/", views.commit, name="commit"),
    path("<uuid:token>/compare/", comparison.compare, name="compare"),
    path("<uuid:token>/second-opinion/", views.second_opinion, name="second_opinion"),
    path("<uuid:token>/share/", views.share, name="share"),
    path("<uuid:token>/unshare/", views.unshare, name="unshare"),
    path("<uuid:token>/write/", views.write, name="write"),
    path("<uuid:token>/delete-message/", views.delete_message, name="delete_message"),
    path("<uuid:token>/delete/", views.delete, name="delete"),
    path("<uuid:token>/truth/", staff_views.set_truth, name="truth"),
    path("<uuid:token>/overrule/", staff_views.overrule, name="overrule"),
    path("<uuid:token>/draft/", staff_views.make_draft, name="draft"),
]
