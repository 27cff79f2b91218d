from django.urls import path

from teaching.assignments import student_views, teacher_views

app_name = "assignments"
urlpatterns = [
    path("<uuid:token>/", student_views.assignment_page, name="assignment"),
    path("<uuid:token>/<int:number>/", student_views.question, name="question"),
    path("<uuid:token>/<int:number>/autosave/", student_views.autosave, name="autosave"),
    path("<uuid:token>/hand-in/", student_views.hand_in, name="hand_in"),
    path("<uuid:token>/answers/", student_views.results, name="results"),
    path("<uuid:token>/answers/<int:number>/", student_views.review, name="review"),
    path("new/", teacher_views.create, name="create"),
    path("gradebook/<uuid:token>.csv", teacher_views.gradebook, name="gradebook"),
    path("<uuid:token>/marks/", teacher_views.manage, name="manage"),
    path("<uuid:token>/edit/", teacher_views.edit, name="edit"),
    path("<uuid:token>/close/", teacher_views.close, name="close"),
    path("<uuid:token>/delete/", teacher_views.delete, name="delete"),
    path("<uuid:token>/marks/<int:number>/", teacher_views.item_page, name="item"),
    path("<uuid:token>/marks/<int:number>/regrade/", teacher_views.regrade, name="regrade"),
    path("<uuid:token>/marks/<int:number>/void/", teacher_views.void, name="void"),
    path("<uuid:token>/marks/<uuid:member>/", teacher_views.script, name="script"),
    path("<uuid:token>/marks/<uuid:member>/<int:number>/", teacher_views.answer, name="answer"),
]
